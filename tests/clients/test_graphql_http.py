def test_every_audit_passes(node):
    results = node("audit.js")

    assert [result for result in results if result["status"] != "ok"] == []
    assert len(results) == 61
