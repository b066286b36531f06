"""Writes SoapUI projects, in the form in which SoapUI saves them."""

from xml.sax.saxutils import escape, quoteattr


def element(tag, *content, **attributes):
    written = "".join(f" {key}={quoteattr(str(value))}" for key, value in attributes.items())
    return f"<con:{tag}{written}>{''.join(content)}</con:{tag}>"


def fields(**texts):
    return "".join(element(key, escape(str(text))) for key, text in texts.items())


def properties(**values):
    return element(
        "properties", *(element("property", fields(name=n, value=v)) for n, v in values.items())
    )


def project(*content):
    root = element(
        "soapui-project", *content, name="Desk", **{"xmlns:con": "http://eviware.com/soapui/config"}
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{root}'


def suite(*content, name="Suite", **attributes):
    return element("testSuite", *content, name=name, **attributes)


def case(name, *content, **attributes):
    return element("testCase", *content, name=name, id=name, **attributes)


def step(kind, name, *content, config=(), **attributes):
    return element(
        "testStep", element("config", *content, **dict(config)), type=kind, name=name, **attributes
    )


def check(kind, **keys):
    given = "".join(f"<{key}>{escape(str(value))}</{key}>" for key, value in keys.items())
    return element("assertion", element("configuration", given), type=kind)


def transfer(source, kind, path, target, name, target_path="", **attributes):
    texts = fields(name=name, sourceStep=source, sourceType=kind, sourcePath=path)
    texts += fields(targetStep=target, targetType=name, targetPath=target_path)
    return step("transfer", f"Move {name}", element("transfers", texts, **attributes))


def http(name, url, *content, method="GET", **attributes):
    return step(
        "httprequest", name, fields(endpoint=url), *content, config={"method": method, **attributes}
    )


def header(name, value):
    entry = f'<entry key="{name}" value="{value}" xmlns="http://eviware.com/soapui/config"/>'
    return element("settings", element("setting", escape(entry), id="WsdlRequest@request-headers"))
