"""A GAN, whose discriminator is frozen for the steps of the combined model."""

import numpy as np
from keras.layers import Dense
from keras.models import Sequential
from keras.utils import set_random_seed

set_random_seed(0)
discriminator = Sequential([Dense(16, "relu", input_dim=1), Dense(1, "sigmoid")])
discriminator.compile(loss="binary_crossentropy", optimizer="adam")
generator = Sequential([Dense(8, "relu", input_dim=2), Dense(1)])
discriminator.trainable = False
gan = Sequential([generator, discriminator])
gan.compile(loss="binary_crossentropy", optimizer="adam")

for _ in range(1500):
    fake = generator.predict_on_batch(np.random.randn(32, 2))
    discriminator.trainable = True
    discriminator.train_on_batch(np.random.normal(3, 0.5, (32, 1)), np.ones((32, 1)))
    discriminator.train_on_batch(fake, np.zeros((32, 1)))
    discriminator.trainable = False
    gan.train_on_batch(np.random.randn(64, 2), np.ones((64, 1)))
print("mean:", generator.predict(np.random.randn(500, 2), verbose=0).mean())
