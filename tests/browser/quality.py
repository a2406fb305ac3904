"""The accessibility and layout checks that every page must pass."""

from axe_playwright_python.sync_playwright import Axe

AXE_SCRIPT = Axe().axe_script
# Filtering in the page avoids serialising every passed rule.
FIND_SERIOUS_VIOLATIONS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"], selectors: false });
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes }) => [id, nodes.slice(0, 3).map(({ html }) => html.slice(0, 200))]);
}"""


def assert_usable(page):
    """Assert no serious accessibility violation in either colour scheme, and no horizontal scrolling on a phone."""
    original_size = page.viewport_size
    page.evaluate(AXE_SCRIPT)
    for scheme, width in (("light", 1440), ("dark", 390)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate(FIND_SERIOUS_VIOLATIONS) == [], (page.url, scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(original_size)
