import io

import numpy as np
import pytest
from PIL import Image, ImageEnhance
from scipy import ndimage

from boldproof import injection as inj
from boldproof.errors import InputError

PICTURE = np.random.default_rng(0).integers(0, 256, (21, 30, 3)).astype(np.uint8)


def apply(source, data=PICTURE):
    return inj.Array(source).generate_error(data)


def test_blurs_spread_a_point_within_its_channel():
    point = np.zeros((21, 21, 3))
    point[10, 10, 0] = 1
    box = apply(inj.BoxBlur(1), point)
    np.testing.assert_allclose(box[9:12, 9:12, 0], 1 / 9)
    assert box.sum() == pytest.approx(1)
    profile = apply(inj.GaussianBlur(2), point)[..., 0].sum(axis=0)
    assert profile @ (np.arange(21) - 10) ** 2 == pytest.approx(4, rel=0.01)


def test_resolution_agrees_with_pillow():
    coarse = np.asarray(Image.fromarray(PICTURE).reduce(4))
    expected = coarse.repeat(4, axis=0).repeat(4, axis=1)[:21, :30]
    np.testing.assert_allclose(apply(inj.Resolution(4)), expected, atol=0.51)


@pytest.mark.parametrize("degrees", [30, -100])
def test_rotation_agrees_with_scipy(degrees):
    expected = ndimage.rotate(PICTURE / 1, degrees, reshape=False, order=1, mode="grid-constant")
    np.testing.assert_allclose(apply(inj.Rotation(degrees)), expected, atol=1e-3)


def test_brightness_and_saturation_agree_with_pillow():
    image = Image.fromarray(PICTURE)
    darker = ImageEnhance.Brightness(image).enhance(0.7)
    np.testing.assert_allclose(apply(inj.Brightness(-0.3)), darker, atol=1.01)
    for factor in (0.4, 1.5):
        expected = ImageEnhance.Color(image).enhance(factor)
        np.testing.assert_allclose(apply(inj.Saturation(factor)), expected, atol=1.5)


def test_white_follows_the_type_and_alpha_is_kept():
    assert apply(inj.Brightness(0.5), np.zeros((1, 1, 4), np.uint8)).tolist() == [
        [[127.5] * 3 + [0]]
    ]
    assert apply(inj.Brightness(0.5), [[0.0, 0.5]]).tolist() == [[0.5, 0.75]]
    assert apply(inj.Brightness(0.5, white=16), [[0.0]]).tolist() == [[8]]


@pytest.mark.parametrize("picture", [PICTURE, PICTURE[..., 0]])
def test_jpeg_of_a_stack_is_that_of_each_picture(picture):
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=20, subsampling=0)
    stack = inj.Series(inj.Array(inj.Jpeg(20))).generate_error(np.stack([255 - picture, picture]))
    np.testing.assert_array_equal(stack[1], Image.open(file))


def test_rain_falls_in_streaks():
    black = np.zeros((200, 200))
    drops = apply(inj.Rain(0.01, length=1), black)
    assert np.mean(drops == 0.5) == pytest.approx(0.01, rel=0.15)
    streaks = np.max([np.pad(drops, ((k, 0), (0, 0)))[:200] for k in range(5)], axis=0)
    np.testing.assert_array_equal(apply(inj.Rain(0.01, length=5), black), streaks)


def test_stains_are_discs_within_one_picture():
    def stained(radius):
        tree = inj.Series(inj.Array(inj.Stains(0.01, radius, opacity=1)))
        return tree.generate_error(np.ones((4, 20, 30))) == 0

    disc = np.hypot(*np.ogrid[-3:4, -3:4]) <= 3
    assert stained(0).any()
    np.testing.assert_array_equal(stained(3), ndimage.binary_dilation(stained(0), disc[None]))


@pytest.mark.parametrize(
    ("distribution", "mean_square"),
    [("fixed", 25), ("gaussian", 25 * 10 / 9), ("exponential", 50), ([0] * 8 + [1], 64)],
)
def test_stains_cover_what_their_radii_predict(distribution, mean_square):
    clear = apply(inj.Stains(0.004, 5, distribution, opacity=1), np.ones((900, 900))).mean()
    assert -np.log(clear) == pytest.approx(0.004 * np.pi * mean_square, rel=0.1)


def test_snow_has_flakes_and_haze():
    snowy = apply(inj.Snow(0.002, radius=6, opacity=1), np.zeros((700, 700)))
    density = 0.002 * np.pi * 36
    assert snowy.min() == pytest.approx(1 - np.exp(-density))
    assert -np.log(np.mean(snowy < 0.99)) == pytest.approx(density * 10 / 9, rel=0.1)


def test_a_flare_glows_around_the_brightest_pixel():
    night = np.zeros((100, 100))
    night[20, 70] = 0.01
    flare = apply(inj.LensFlare(0.8), night)
    assert flare[20, 70] == pytest.approx(0.8, abs=0.01)
    assert flare[20, 90] == pytest.approx(0.8 * np.exp(-0.5), abs=0.03)
    assert flare[99, 99] < 0.01


@pytest.mark.parametrize("source", [inj.Stains(1, 1e6), inj.BoxBlur(10**9), inj.GaussianBlur(1e9)])
def test_absurd_sizes_are_refused(source):
    with pytest.raises(InputError, match=r"Lower p or the radius|between 0 and 1000"):
        apply(source, np.zeros((500, 500)))


def test_a_stack_is_not_mistaken_for_one_picture():
    with pytest.raises(InputError, match="Put a Series around"):
        apply(inj.BoxBlur(1), np.zeros((5, 8, 8)))
