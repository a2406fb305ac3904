"""The curve: from marks to centres, and from centres to scores."""
