"""The files that the page hands to the browser. None of them touches the disk."""

from pathlib import Path

from coterie.io.write import Writer
from coterie.tables.grouped import GroupedTable
from coterie.tables.sources import Outputs
from coterie.web.exploration import Exploration
from coterie.web.names import names_writer

_OUTPUTS = {
    "groups.csv": "rows",
    "groups.xlsx": "rows",
    "groups.html": "report",
    "groups.coterie": "model",
}
DOWNLOADS = (*_OUTPUTS, "hints.csv", "names.csv")


def writer_of(exploration: Exploration, name: str, asking: bool) -> Writer:
    if name == "hints.csv":
        return lambda stream: stream.write(exploration.hints.data)
    grouping, path = exploration.grouping(asking), Path(name)
    if name == "names.csv":
        return names_writer(exploration.names.of(grouping.labels), path)
    outputs = Outputs(**{_OUTPUTS[name]: path})
    if outputs.rows:
        return GroupedTable(grouping.fit).results.writer(path, grouping._sheets(outputs))
    return grouping._report_and_model(outputs)[0][1]
