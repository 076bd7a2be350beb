"""sparsehist:equalize in the gegl program. That exits 0 whatever happens, so pixels decide."""

import re
import shutil
import subprocess

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from support import reference

TYPES = ["uint8", "uint16", "float16", "float32"]
LAYOUTS = {"grey": 1, "grey-alpha": 2, "rgb": 3, "rgba": 4}


def has_alpha(image):
    return image.shape[2] in (2, 4)


def noise(dtype, layout, height=45, width=67):
    """Low contrast. With alpha, a third of the pixels are transparent, and those are brighter."""
    random = np.random.default_rng(7)
    levels = random.uniform(0.2, 0.5, (height, width, LAYOUTS[layout]))
    if has_alpha(levels):
        alpha = random.choice([0, 0.3, 1], (height, width))
        levels[alpha == 0] += 0.3
        levels[..., -1] = alpha
    return (levels * (np.iinfo(dtype).max if "int" in dtype else 1)).astype(dtype)


def expected(image, color="value"):
    apply = reference.apply_with_alpha if has_alpha(image) else reference.apply
    return apply(reference.equalize, image, color if image.shape[2] > 2 else "channels")


def read_png(path):
    return np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))


@pytest.fixture
def equalize(gegl, tmp_path):
    """Gives the pixels and the messages. TIFF is the format in which gegl keeps every type."""

    def run(image, *properties, **environment):
        source, result = tmp_path / "in.tif", tmp_path / "out.tif"
        result.unlink(missing_ok=True)
        tifffile.imwrite(
            source,
            image if image.shape[2] > 1 else image[..., 0],
            photometric="rgb" if image.shape[2] > 2 else "minisblack",
            extrasamples=["unassalpha"] if has_alpha(image) else None,
        )
        log = gegl(source, "-o", result, "--", "sparsehist:equalize", *properties, **environment)
        return np.atleast_3d(tifffile.imread(result)), log

    return run


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", TYPES)
def test_pixels_equal_the_definition(equalize, dtype, layout):
    image = noise(dtype, layout)
    pixels, log = equalize(image)
    assert_array_equal(pixels, expected(image), strict=True)
    assert "sparsehist" not in log


@pytest.mark.parametrize("color", ["value", "luma", "linked", "channels"])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_each_color_name_selects_its_mode(equalize, dtype, color):
    image = noise(dtype, "rgba")
    pixels, _ = equalize(image, f"color={color}", "device=cpu")
    assert_array_equal(pixels, expected(image, color), strict=True)


def test_a_12_bit_ramp_keeps_all_its_levels(equalize):
    pixels, _ = equalize(np.arange(4096, dtype=np.uint16).reshape(64, 64, 1))
    assert len(np.unique(pixels)) == 4096
    assert (pixels.min(), pixels.max()) == (0, 65535)


def test_nan_is_kept_and_a_hot_pixel_flattens_nothing(equalize):
    pixels, _ = equalize(np.float32([1, 2, np.nan, 3, 1e7]).reshape(1, -1, 1))
    assert_array_equal(pixels.ravel(), np.float32([0, 1 / 3, np.nan, 2 / 3, 1]))


def test_a_refused_image_is_unchanged_and_the_warning_has_the_way_out(equalize):
    image = -noise("float32", "rgb")
    pixels, log = equalize(image)
    assert_array_equal(pixels, image)
    assert re.search("sparsehist:equalize left the image unchanged: .*linked", log)


def assert_both_front_ends_equal_the_definition(gegl, command, source, folder):
    image = read_png(source)
    subprocess.run([command, "equalize", source, "-o", folder / "command.png"], check=True)
    gegl(source, "-o", folder / "gegl.png", "--", "sparsehist:equalize")

    result = expected(image)
    assert_array_equal(read_png(folder / "command.png"), result, strict=True)
    widened = result.astype(np.uint16) * (65535 // np.iinfo(image.dtype).max)  # as gegl writes
    assert_array_equal(read_png(folder / "gegl.png"), widened, strict=True)


@pytest.mark.parametrize(("dtype", "layout"), [("uint8", "rgba"), ("uint16", "rgb")])
def test_the_command_has_the_same_defaults(gegl, command, tmp_path, dtype, layout):
    source = tmp_path / "in.png"
    source.write_bytes(imagecodecs.png_encode(noise(dtype, layout)))
    assert_both_front_ends_equal_the_definition(gegl, command, source, tmp_path)


def test_a_real_micrograph_equals_the_command_and_the_definition(gegl, command, corpus, tmp_path):
    source = corpus / "real/cellprof-0_1_N_R.png"
    assert_both_front_ends_equal_the_definition(gegl, command, source, tmp_path)


def work_in(log):
    """What the debug log says was done, and where."""
    return set(re.findall(r"(counted|mapped) \d+x\d+ on (\S+)", log))


@pytest.mark.parametrize(
    ("dtype", "layout", "color"),
    [
        ("uint8", "rgba", "value"),
        ("uint16", "grey", "value"),
        ("float16", "rgb", "channels"),
        ("float32", "rgba", "luma"),
    ],
)
def test_cuda_runs_and_equals_the_cpu(equalize, interpreted_module, dtype, layout, color):
    image = noise(dtype, layout)
    environment = {"SPARSEHIST_CUDA_MODULE": interpreted_module, "G_MESSAGES_DEBUG": "sparsehist"}
    on_cuda, cuda_log = equalize(image, f"color={color}", "device=cuda", **environment)
    on_cpu, cpu_log = equalize(image, f"color={color}", "device=cpu", **environment)

    assert work_in(cuda_log) == {("counted", "cuda:0"), ("mapped", "cuda:0")}
    assert work_in(cpu_log) == {("counted", "cpu"), ("mapped", "cpu")}
    assert on_cuda.tobytes() == on_cpu.tobytes() == expected(image, color).tobytes()


def test_missing_cuda_is_reported_and_the_cpu_does_not_stand_in(equalize, tmp_path):
    image = noise("uint16", "grey")
    absent = tmp_path / "absent.module"
    pixels, log = equalize(
        image, "device=cuda", SPARSEHIST_CUDA_MODULE=absent, G_MESSAGES_DEBUG="sparsehist"
    )
    assert_array_equal(pixels, image)
    assert len(re.findall("left the image unchanged: .*absent.module", log)) == 1
    assert work_in(log) == set()


def test_copies_in_the_users_folder_are_found_and_do_not_clash(equalize, gegl_module, tmp_path):
    for name in ["first", "second"]:
        folder = tmp_path / ".local/share/gegl-0.4/plug-ins" / name
        folder.mkdir(parents=True)
        shutil.copy(gegl_module, folder)
    image = noise("uint8", "grey")
    pixels, log = equalize(image, HOME=tmp_path, GEGL_PATH=None)
    assert_array_equal(pixels, expected(image))
    assert not re.search("WARNING|CRITICAL", log)
