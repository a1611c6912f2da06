"""GeNIe's XDSL. Nodes and states are identifiers, and a node comes after its parents."""

from mbsplit.formats.placement import centres
from mbsplit.formats.properties import properties
from mbsplit.formats.spelling import (
    XML_DECLARATION,
    distinct,
    document,
    identifier,
    respelled,
    table_rows,
    tidy,
    xml_text,
)
from mbsplit.model.network import Network


def dumps(network: Network) -> bytes:
    spelled = {original.name: variable for variable, original in respelled(network, identifier)}
    labels = dict(zip(spelled, distinct(list(spelled), tidy), strict=True))
    nodes, shapes = [], []
    for name, (x, y) in centres(network).items():
        variable, original = spelled[name], network[name]
        nodes += [
            f'  <cpt id="{variable.name}">',
            *(f'    <state id="{state}" />' for state in variable.states),
            *([f"    <parents>{' '.join(variable.parents)}</parents>"] if variable.parents else []),
            f"    <probabilities>{' '.join(table_rows(variable.table))}</probabilities>",
            "  </cpt>",
        ]
        comment = "; ".join(properties(variable, original, network))
        shapes += [
            f'  <node id="{variable.name}">',
            f"    <name>{xml_text(labels[name])}</name>",
            f'    <interior color="{"fdebd3" if original.latent else "e5f6f7"}" />',
            '    <outline color="000080" />',
            '    <font color="000000" name="Arial" size="8" />',
            f"    <position>{x - 60} {y - 20} {x + 60} {y + 20}</position>",
            *([f"    <comment>{xml_text(comment)}</comment>"] if comment else []),
            "  </node>",
        ]
    head = [XML_DECLARATION, '<smile version="1.0" id="mbsplit" numsamples="10000">', "<nodes>"]
    middle = ["</nodes>", "<extensions>", '<genie version="1.0" app="mbsplit" name="mbsplit">']
    return document([*head, *nodes, *middle, *shapes, "</genie>", "</extensions>", "</smile>"])
