"""Submits a page's form as a browser would, with the values that the page rendered."""

import re
from html.parser import HTMLParser


class FormFieldParser(HTMLParser):
    """`values` holds the inputs of the page's forms, or only of the POST form whose target is the path `action`."""

    def __init__(self, response, action=None):
        super().__init__()
        self.response, self.action = response, action
        self.values, self.hidden_values = {}, {}
        self.select_name = self.textarea_name = None
        self.in_template = self.in_other_form = False
        self.feed(response.text)

    def handle_starttag(self, tag, attribute_pairs):
        attributes = dict(attribute_pairs)
        self.in_template |= tag == "template"
        if tag == "form" and self.action:
            target = (
                attributes.get("method"),
                attributes.get("action", self.response.request["PATH_INFO"]).partition("#")[0],
            )
            self.in_other_form = target != ("post", self.action)
        if self.in_template or self.in_other_form:
            return
        if tag == "select":
            self.select_name = attributes["name"]
        elif tag == "textarea":
            self.textarea_name = attributes["name"]
        elif tag == "option" and ("selected" in attributes or self.select_name not in self.values):
            self.values[self.select_name] = attributes["value"]
        elif tag == "input" and (attributes.get("type") not in ("checkbox", "radio") or "checked" in attributes):
            self.values[attributes["name"]] = attributes.get("value", "on" if "checked" in attributes else "")
            if attributes.get("type") == "hidden":
                self.hidden_values[attributes["name"]] = attributes.get("value", "")

    def handle_data(self, text):
        if self.textarea_name:
            self.values[self.textarea_name] = text.removeprefix("\n")

    def handle_endtag(self, tag):
        self.in_template &= tag != "template"
        self.textarea_name = None


def submit_form(client, page, changes, action=None):
    """A value of None in `changes` omits the input, as for an unchecked checkbox."""
    values = FormFieldParser(page, action).values | changes
    data = {name: value for name, value in values.items() if value is not None}
    return client.post(action or page.request["PATH_INFO"], data, follow=True)


def get_differences(page):
    """The rows of the table on a stale form: label, original value, stored value and submitted value."""
    table = page.text.partition("What changed while this page was open")[2].partition("</table>")[0]
    return re.findall(r'<th scope="row">(.*?)</th><td>(.*?)</td><td>(.*?)</td><td>(.*?)</td>', table)
