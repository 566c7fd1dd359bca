"""For the API page: Markdown would show an example that has no heading as a quotation."""

import griffe

HEADING = "Examples\n--------\n"


class ExampleHeadings(griffe.Extension):
    def on_instance(self, *, obj, **_):
        if obj.docstring and HEADING not in obj.docstring.value:
            obj.docstring.value = obj.docstring.value.replace("\n\n>>>", f"\n\n{HEADING}>>>", 1)
