"""What holds for every part in a catalog."""

import denselet as keras


def test_every_part_is_rebuilt_from_its_config():
    for family in (keras.losses, keras.metrics, keras.optimizers):
        for kind in family.catalog.parts.values():
            if isinstance(kind, type):
                is_trade_off = kind.__module__.endswith("trade_offs")
                config = (kind(0.5) if is_trade_off else kind()).get_config()
                assert kind.from_config(config).get_config() == config
