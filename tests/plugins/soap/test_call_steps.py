from tests.plugins.soap.test_messages import GO


def test_a_call_step_reads_its_xml_reply_with_jsonpath_or_xpath(shop, cli):
    shop.publish(GO)
    cli.write(
        {
            "sequences/Echo.sequence.yaml": """
                steps:
                  - call: Shop/Go
                    arguments: {a: "x & y"}
                    transfers: [{name: whole, from: body, expression: $}]
                  - call: Shop/Go
                    arguments: {a: "${whole.a}!"}
                    assertions:
                      - {type: match, expression: $.a, equals: "x & y!"}
                      - {type: match, expression: "//*:a", equals: "x & y!"}
            """
        }
    )
    rows = cli.json("run", ".", "sequences", "--dry-run")["requests"]
    assert (rows[1]["reason"].startswith(f"Would send POST {shop.url}"), shop.requests) == (
        True,
        [],
    )
    assert cli.json("run", ".", "sequences")["summary"]["passed"] == 2
