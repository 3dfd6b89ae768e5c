import gzip

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits

import neuroevo
from autogan import Images, Reference, Schedule, train
from autogan.architecture import Layout, Span, iteration_work, network_stages
from autogan.batches import TrainingSet
from autogan.engines.compiled import CompiledEngine
from autogan.genome import ROLES
from autogan.state import GANState
from autogan.windows import Shape
from neuroevo import Space
from neuroevo.data import open_data
from neuroevo.execution import prepare
from neuroevo.operators import mutate, neighbours, scaled_up

DIGITS = load_digits()
PIXELS = (15 * DIGITS.images).astype(np.uint8)


def save_all(folder, images, suffix="png", **options):
    folder.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(images):
        picture = image if isinstance(image, Image.Image) else Image.fromarray(image)
        picture.save(folder / f"{number:03}.{suffix}", **options)


def test_subfolders_are_labels_and_stray_files_are_passed_over(tmp_path):
    for name, part in (
        ("train/cat", PIXELS[:12]),
        ("train/dög/x", PIXELS[12:20]),
        ("val/cat", PIXELS[20:24]),
    ):
        save_all(tmp_path / name, part, "PNG", format="png")
    for stray in (
        "notes.txt",
        "train/cat/._000.png",
        "train/Thumbs.db",
        ".git/a.png",
        "__MACOSX/b.png",
    ):
        (tmp_path / stray).parent.mkdir(exist_ok=True)
        (tmp_path / stray).write_text("junk")
    (tmp_path / "train" / "cat" / "loop").symlink_to(tmp_path)
    data = open_data(tmp_path)
    assert (data.form.classes, data.form.class_counts) == (("cat", "dög"), (16, 8))
    np.testing.assert_array_equal(data.form.array(data.rows), PIXELS[:24], strict=True)


def turned(image):
    picture = Image.fromarray(np.rot90(image))
    picture.getexif()[274] = 6
    picture.info["exif"] = picture.getexif().tobytes()
    return picture


@pytest.mark.parametrize(
    "saved",
    [
        lambda image: Image.fromarray(image).convert("RGB"),
        lambda image: Image.fromarray(image).convert("P"),
        lambda image: Image.fromarray(image).convert("LA"),
        lambda image: Image.fromarray(image.astype(np.uint16) * 257),
        lambda image: Image.fromarray(np.dstack([0 * image] * 3 + [255 - image])),
        turned,
    ],
)
def test_any_way_of_saving_gives_the_same_pixels(saved, tmp_path):
    images = PIXELS[:20].repeat(2, axis=2)
    for number, image in enumerate(images):
        picture = saved(image) if number % 2 else Image.fromarray(image)
        picture.save(tmp_path / f"{number:03}.png", exif=picture.info.get("exif", b""))
    data = open_data(tmp_path)
    np.testing.assert_array_equal(data.form.array(data.rows), images)


def test_mixed_and_large_sizes_are_brought_to_one(tmp_path):
    sizes = [(400, 300)] * 18 + [(30, 90), (500, 500)]
    save_all(tmp_path, [Image.new("RGB", size, (200, 30, 10)) for size in sizes], "jpg")
    assert open_data(tmp_path).form.shape == (96, 128, 3)
    small = open_data(tmp_path, size=16)
    assert small.form.shape == (12, 16, 3)
    assert np.abs(small.form.array(small.rows) - np.array([200, 30, 10])).max() < 4


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a/bad.jpg", b"text", "Cannot read the image .*bad.jpg"),
        ("a/cut.png", 60, "Cannot read the image .*cut.png"),
        ("cover.png", None, "cover.png has no class"),
    ],
)
def test_a_bad_image_is_named(name, content, message, tmp_path):
    for label in "ab":
        save_all(tmp_path / label, PIXELS[:10])
    whole = (tmp_path / "a" / "000.png").read_bytes()
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else whole[:content])
    with pytest.raises(ValueError, match=message):
        open_data(tmp_path)


def test_idx_files_with_their_labels(tmp_path):
    def idx(array):
        return (
            bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()
        )

    images, labels = tmp_path / "t-images-idx3-ubyte.gz", tmp_path / "t-labels-idx1-ubyte"
    images.write_bytes(gzip.compress(idx(PIXELS)))
    labels.write_bytes(idx(DIGITS.target.astype("u1")))
    data = open_data(images)
    np.testing.assert_array_equal(data.form.array(data.rows), PIXELS, strict=True)
    np.testing.assert_array_equal(data.labels, DIGITS.target)
    with pytest.raises(ValueError, match="holds labels"):
        open_data(labels)
    for broken, message in (
        (idx(PIXELS)[:-1], "not a whole IDX"),
        (b"\0\0\x08\x02" + b"\x7f" * 8, "limit"),
    ):
        images.write_bytes(gzip.compress(broken))
        with pytest.raises(ValueError, match=message):
            open_data(images)


@pytest.mark.parametrize(
    ("shape", "dtype"), [((3, 9, 12), "f4"), ((9, 12, 3), "u1"), ((1, 8, 8), "f8"), ((8, 11), "u1")]
)
def test_samples_come_back_in_the_shape_and_range_of_the_input(shape, dtype, tmp_path, rng):
    ramp = np.arange(np.prod(shape)).reshape(shape) / np.prod(shape)
    images = (20 + 150 * ramp + 30 * rng.random((60, *shape))).astype(dtype)
    run = neuroevo.train(images, out=tmp_path / "run", iterations=200, report=False, verbose=False)
    samples, module = run.model.sample(50, seed=0), run.model.to_torch()
    assert (samples.shape[1:], samples.dtype) == (shape, images.dtype)
    assert images.min() <= samples.min() and samples.max() <= images.max()
    assert np.corrcoef(samples.mean(0).ravel(), ramp.ravel())[0, 1] > 0.7
    expected = run.model.form.array(run.model.generate(5, None, 3)).astype(float)
    np.testing.assert_allclose(module(module.noise(5, 3)).detach(), expected, atol=1.01)
    neuroevo.sample(run, 9, tmp_path / "grid.png")
    assert Image.open(tmp_path / "grid.png").width > 3 * shape[-2]


@pytest.mark.parametrize("name", ["cnn", "paper-cnn"])
def test_every_genome_trains_on_every_size_of_image(name, rng):
    space = Space.load({"extends": name, "batch_size": 2, "networks": {"layers": {"size": [2, 5]}}})
    for sides in [(8, 8), (128, 128), (8, 128), (127, 9), *rng.integers(8, 50, (25, 2)).tolist()]:
        image, classes, genome = (
            Shape(*sides, int(rng.choice([1, 3]))),
            int(rng.choice([0, 2])),
            space.draw(rng),
        )
        layout = Layout((Span("symmetric", image.size),), classes, image)
        data = TrainingSet.of(
            rng.random((4, image.size), "f4"), np.arange(4) % 2 if classes else None, layout
        )
        engine = CompiledEngine(genome, data, GANState.initial(genome, layout, 0))
        engine.advance(1)
        samples = engine.generate(np.ones((1, genome.latent_size + classes), "f4"))
        assert samples.shape == (1, image.size) and np.isfinite(samples).all()


def test_no_mutation_or_neighbour_changes_only_an_idle_gene(rng):
    space, layout = Space.load("cnn"), Layout((Span("symmetric", 64**2),), 0, Shape(64, 64, 1))

    def phenotype(genome):
        plain = replace_layers(genome.to_dict())
        return plain, [network_stages(genome, layout, role) for role in ROLES]

    def replace_layers(values):
        idle = ("layers", "output_kernel", "output_stride")
        return {
            k: replace_layers(v) if k in ROLES else v for k, v in values.items() if k not in idle
        }

    for _ in range(8):
        genome = space.draw(rng)
        for child in [
            *neighbours(genome, space),
            *(mutate(genome, space, rng)[0] for _ in range(20)),
        ]:
            space.check(child)
            assert phenotype(child) != phenotype(genome)


def test_candidates_get_equal_work_rather_than_equal_iterations(rng):
    space, (task, _) = Space.load("cnn"), prepare(open_data("digits"), "symmetric", "auto", 0)
    schedule, spent = Schedule(50, None, 100, work=1e6), []
    for genome in (space.draw(rng) for _ in range(6)):
        training = train(genome, task, schedule, task.start(genome, 0))
        each = iteration_work(genome, task.data.layout)
        assert len(training.checkpoint.stopper.curve) == 2
        assert abs(training.iterations - 100 * 1e6 * 64 / each) <= 2
        spent.append(training.iterations)
    assert max(spent) > 2 * min(spent)


@pytest.mark.parametrize("name", ["cnn", "paper-cnn"])
def test_scaling_up_stays_in_the_space_and_narrows_nothing(name, rng):
    space = Space.load(name)
    for genome in (space.draw(rng) for _ in range(30)):
        space.check(wider := scaled_up(genome, space))
        for role in ROLES:
            for old, new in zip(
                genome.network(role).layers, wider.network(role).layers, strict=True
            ):
                assert old.size <= new.size <= round(1.5 * old.size) and new.dropout >= old.dropout


def test_one_finalist_is_scaled_up(tmp_path):
    settings = {"work": 1e4, "rungs": [], "iterations": 200}
    networks = {"generator": [{"kind": "deconv", "size": 8}], "discriminator": [{"size": 12}]}
    start = {role: {"layers": layers} for role, layers in networks.items()} | {"lasting_noise": 0.2}
    options = {"space": {"extends": "cnn", "settings": settings}, "start": start, "evaluations": 1}
    run = neuroevo.search("digits", out=tmp_path / "run", workers=1, report=False, **options)
    layers = {line.operator: line.genome.discriminator.layers[0] for line in run.log}
    found = {operator: (layer.size, layer.dropout) for operator, layer in layers.items()}
    assert found == {"start": (12, 0), "continue": (12, 0), "scale_up": (18, 0.2)}
    assert [line.genome.lasting_noise for line in run.log if line.operator == "scale_up"] == [0]


def test_the_image_oracle_notices_missing_classes_wrong_labels_blur_and_speckle(rng):
    order = rng.permutation(1797)
    X, y = DIGITS.data[order], DIGITS.target[order]
    oracle = Images(Reference(X[:800], shape=(8, 8)))
    real = X[800:]
    faults = (
        real[y[800:] < 8],
        (real + real[::-1]) / 2,
        real + rng.normal(0, 3, real.shape),
        real[:20],
    )
    assert all(oracle(samples) > 2 * oracle(real) for samples in faults)
    labelled = Images(Reference(X[:800], y[:800], shape=(8, 8)))
    assert labelled(real, rng.permutation(y[800:])) > 2 * labelled(real, y[800:])


def test_convolutions_are_refused_for_a_table(tmp_path):
    with pytest.raises(ValueError, match="is not images"):
        neuroevo.search("F1", space="cnn", out=tmp_path / "run")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("strategy", ["evolve", "coevolve", "climb", "random"])
def test_every_strategy_searches_images_and_resumes_exactly(strategy, timeless, tmp_path):
    settings = {"unit": 5, "rungs": [5], "iterations": 10, "bout": 10, "longer": 2, "window": 3}
    space = {"extends": "cnn", "networks": {"layers": {"size": [4, 8]}}, "settings": settings}

    def search(name, evaluations):
        options = {
            "strategy": strategy,
            "space": space,
            "population": 3,
            "report": False,
            "verbose": False,
        }
        return neuroevo.search(
            PIXELS[:200], out=tmp_path / name, evaluations=evaluations, **options
        )

    whole, _ = search("whole", 14), search("parts", 8)
    assert timeless(search("parts", 14)) == timeless(whole)
    assert all(line.status in ("ok", "pruned") for line in whole.log)
    inherits = any(line.networks["generator"] != line.id for line in whole.log[:14])
    assert inherits == (strategy in ("coevolve", "climb"))
