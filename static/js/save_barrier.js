// Orders requests after the edits that they depend on. A page with editable marks replaces `runAfterSave`.
export const saveBarrier = { runAfterSave: (callback) => callback() };
