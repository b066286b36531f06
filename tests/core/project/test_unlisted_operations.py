def test_requests_of_an_operation_that_is_not_listed_get_a_warning(cli):
    cli.write(
        {
            "wirebench.yaml": "",
            "interfaces/Shop/interface.yaml": "operations: [{name: Add}]",
            "interfaces/Shop/operations/Add/One.request.yaml": "",
            "interfaces/Shop/operations/Empty/notes.txt": "",
            "interfaces/Shop/operations/Forgotten/Two.request.yaml": "",
        }
    )
    (warning,) = cli("secrets", "list").err.splitlines()
    assert "Forgotten are not loaded" in warning
