"""The geometry of the charts, as percentages that the templates draw in SVG."""
