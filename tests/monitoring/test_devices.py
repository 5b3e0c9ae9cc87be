import re

from hypothesis import given
from hypothesis import strategies as st

from cxreport.cli.devices import command
from cxreport.data.phantoms.study import phantom_study
from cxreport.imaging.read import read_tags
from cxreport.monitoring.devices import LABEL_PATTERN, device_label


@given(st.text(min_size=1))
def test_any_header_gives_a_label_of_a_makers_name_and_digits(device):
    assert re.fullmatch(LABEL_PATTERN, device_label(device))


def test_a_label_names_a_known_maker_and_nothing_else_of_the_header():
    assert device_label("SIEMENS Ysio") == device_label("Siemens  ysio") != device_label("SIEMENS Mobilett")
    assert device_label("SIEMENS Ysio").startswith("siemens-")
    assert device_label("Doe </script>").startswith("device-")


def test_the_devices_command_tells_which_device_a_label_means(tmp_path, capsys):
    file = phantom_study(0, 0).files[0]
    for name, content in [("a.dcm", file), ("b.dcm", file), ("notes.txt", b"Not an image.")]:
        (tmp_path / name).write_bytes(content)
    command([tmp_path])
    device = read_tags(file).device
    assert capsys.readouterr().out == f"{device_label(device)}  '{device}'\n"
