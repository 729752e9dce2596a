from .files import (
    load_model as load_model,
    load_weights as load_weights,
    model_from_bytes as model_from_bytes,
    model_from_json as model_from_json,
    model_to_bytes as model_to_bytes,
    model_to_json as model_to_json,
    save_model as save_model,
    save_weights as save_weights,
)
from .objects import (
    deserialize_keras_object as deserialize_keras_object,
    serialize_keras_object as serialize_keras_object,
)
from .registry import (
    CustomObjectScope as CustomObjectScope,
    custom_object_scope as custom_object_scope,
    get_custom_objects as get_custom_objects,
    get_registered_name as get_registered_name,
    get_registered_object as get_registered_object,
    register_keras_serializable as register_keras_serializable,
)
