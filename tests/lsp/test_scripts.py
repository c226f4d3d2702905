from test_typescript_fixes import PACKAGE, server


def test_typescript_gets_findings_and_fixes(scratch, start):
    scratch.write({"package.json": PACKAGE, "main.ts": ""})
    client = start()
    client.open("main.ts")
    client.change("main.ts", server("`Finds a 📦.   \n\n\n\n    Quickly.`"))
    assert "redundant-description" in client.rules("main.ts")
    (fix_all,) = client.actions("main.ts", only=["source.fixAll.promptlint"])
    client.apply(fix_all)
    assert client.text("main.ts") == server("`Finds a 📦.\n\nQuickly.`")
