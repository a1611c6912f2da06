"""XMLBIF 0.3 (Cozman, "The Interchange Format for Bayesian Networks"). Names are written as they are."""

from xml.etree import ElementTree

from mbsplit.errors import MbsplitError
from mbsplit.formats.checks import check_declarations, numbers, table_shape
from mbsplit.formats.properties import properties, restored
from mbsplit.formats.spelling import XML_DECLARATION, document, respelled, table_rows, tidy, xml_text
from mbsplit.model.network import Network, Variable


def dumps(network: Network) -> bytes:
    variables, definitions = [], []
    for variable, original in respelled(network, tidy):
        variables += [
            '<VARIABLE TYPE="nature">',
            _element("NAME", variable.name),
            *(_element("OUTCOME", state) for state in variable.states),
            *(_element("PROPERTY", text) for text in properties(variable, original, network)),
            "</VARIABLE>",
        ]
        definitions += [
            "<DEFINITION>",
            _element("FOR", variable.name),
            *(_element("GIVEN", parent) for parent in variable.parents),
            "  <TABLE>",
            *(f"    {row}" for row in table_rows(variable.table)),
            "  </TABLE>",
            "</DEFINITION>",
        ]
    head = [XML_DECLARATION, '<BIF VERSION="0.3">', "<NETWORK>", "<NAME>mbsplit</NAME>"]
    return document([*head, *variables, *definitions, "</NETWORK>", "</BIF>"])


def loads(content: bytes) -> Network:
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise MbsplitError(f"it is not well-formed XML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].upper()
    if len(networks := list(root.iter("NETWORK"))) != 1:
        raise MbsplitError(f"XMLBIF has one NETWORK element, and this has {len(networks)}")
    declarations, definitions = networks[0].findall("VARIABLE"), networks[0].findall("DEFINITION")
    names, defined = [_text(each, "NAME") for each in declarations], [_text(each, "FOR") for each in definitions]
    states = {name: _texts(each, "OUTCOME") for name, each in zip(names, declarations, strict=True)}
    for name, declaration in zip(names, declarations, strict=True):
        if (kind := declaration.get("TYPE", "nature")) in ("decision", "utility"):
            raise MbsplitError(f"{name!r} is a {kind} node; only Bayesian networks can be read")
    check_declarations(names, defined)
    variables = {}
    for name, definition in zip(defined, definitions, strict=True):
        parents = _texts(definition, "GIVEN")
        table = numbers(name, _text(definition, "TABLE").split(), table_shape(name, parents, states))
        variables[name] = Variable(name, states[name], parents, table)
    return restored([variables[name] for name in names], [_texts(each, "PROPERTY") for each in declarations])


def _element(tag: str, text: str) -> str:
    return f"  <{tag}>{xml_text(text)}</{tag}>"


def _texts(element: ElementTree.Element, tag: str) -> tuple[str, ...]:
    return tuple((child.text or "").strip() for child in element.findall(tag))


def _text(element: ElementTree.Element, tag: str) -> str:
    if len(texts := _texts(element, tag)) != 1:
        raise MbsplitError(f"a {element.tag} element has {len(texts)} {tag} elements where one is needed")
    return texts[0]
