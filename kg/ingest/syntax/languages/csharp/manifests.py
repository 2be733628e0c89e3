"""What a project file says: the projects that it refers to, and its global usings."""

from xml.etree import ElementTree

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import Interface
from kg.ingest.syntax.languages.csharp import terms


def read_manifest(dialect: str, text: str) -> Interface:
    try:
        items = [(item.tag.rpartition("}")[2], item.attrib) for item in ElementTree.fromstring(text).iter()]
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from error
    references, usings = [], []
    for tag, item in items:
        if tag == "ProjectReference" and "Include" in item:
            references.append(item["Include"].replace("\\", "/"))
        elif tag == "Using" and "Include" in item:
            namespace, _, name = item["Include"].rpartition(".")
            opens = terms.OPENS_TYPE if item.get("Static", "").lower() == "true" else terms.OPENS_NAMESPACE
            named = (
                facts.member(facts.hook(terms.NAMESPACE, namespace), name)
                if namespace
                else facts.hook(terms.NAMESPACE, name)
            )
            usings.append((item.get("Alias", opens), named))
    interface: Interface = {terms.PROJECT_REFERENCES: tuple(references)}
    return interface | ({terms.GLOBAL_USINGS: tuple(usings)} if usings else {})
