def test_bad_saved_values_can_be_mended_one_by_one(stoker, home):
    file = home / "config.toml"
    file.write_text('language = "xx"\n[network]\nretries = 99\n')
    assert "Saved, but another setting is wrong" in stoker("config", "set", "language", "zh").complaint
    assert stoker("config", "unset", "network.retries").status == 0
    assert file.read_text() == 'language = "zh"\n[network]\n'


def test_a_file_that_is_not_toml_is_left_as_it_is(stoker, home):
    (home / "config.toml").write_text("language = zh\n")
    assert "is not valid TOML" in stoker("config", "set", "language", "zh").complaint
    assert (home / "config.toml").read_text() == "language = zh\n"
