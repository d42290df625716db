from storage.redaction import conceal, text_files

KEY = (
    "-----BEGIN "
    + "PRIVATE KEY-----\n"
    + ("QUJDREVGR0hJSktMTU5PUFFSU1RVVldY" * 2 + "\n") * 3
    + "-----END PRIVATE KEY-----\n"
)


def test_a_file_is_masked_as_a_whole_text_is_wherever_it_is_cut(monkeypatch):
    secrets = ["one\ntwo\nsix", "hünter2"]
    text = f"Zoë 😀 \udcff\r\n{KEY}a one\ntwo\nsix b\nhünter2\nghp_{'a1B2c3D4e5F6' * 3}\nthe end"
    wanted = conceal(text, secrets)
    assert not any(part in wanted for part in ("two", "hünter2", "QUJDREVGR0hJSktMTU5P", "a1B2c3D4e5F6"))
    for size in range(1, len(text), 3):
        monkeypatch.setattr(text_files, "_PIECE_BYTES", size)
        masked = text_files.conceal_in_file(text.encode(errors="surrogateescape"), secrets)
        assert masked.decode(errors="surrogateescape") == wanted


def test_a_spreadsheets_utf16_is_masked_too_and_stays_utf16():
    for encoding in ("utf-16-le", "utf-16-be"):
        data = "\ufeffZoë\thunter22\r\n".encode(encoding)
        assert text_files.conceal_in_file(data, ["hunter22"]).decode(encoding) == "\ufeffZoë\t•••••• (secret)\r\n"
        assert text_files.conceal_in_file(data + b"x", ["other"]) == data + b"x"
