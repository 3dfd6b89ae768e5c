"""What `train` trains by default: for each kind of data, a GAN like the winners of our searches."""

from autogan import Genome, Layer, Network

GENOMES = {
    "points": Genome(
        latent="mixed",
        batch_size=256,
        annealing=0.5,
        instance_noise=1.0,
        generator=Network(learning_rate=1e-3, layers=(Layer(size=64),) * 3),
        discriminator=Network(updates=3, learning_rate=3e-3, layers=(Layer(size=56),) * 3),
    ),
    "tables": Genome(
        latent="mixed",
        latent_size=64,
        annealing=0.5,
        instance_noise=1.0,
        generator=Network(updates=2, learning_rate=1.2e-3, layers=(Layer(size=80),)),
        discriminator=Network(updates=2, learning_rate=4e-3, layers=(Layer(size=60),) * 3),
    ),
}
