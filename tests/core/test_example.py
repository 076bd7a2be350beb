import subprocess


def test_the_c_example_prints_the_levels_that_the_docs_work_out(build):
    printed = subprocess.check_output([build / "tests/core/example"], text=True)
    assert printed == "0: 2\n10923: 1\n54613: 4\n65535: 1\n"
