"""The study file's JSON Schema, for editors and the Snakemake workflow catalog."""

from typing import Any

import yaml
from pydantic.json_schema import GenerateJsonSchema

from boldproof.config.base import as_list
from boldproof.config.study import Study

Schema = dict[str, Any]


class _AsTyped(GenerateJsonSchema):
    """Admits the short forms that the settings do, so that an editor flags no valid study."""

    def str_schema(self, schema: Any) -> Schema:
        return super().str_schema(schema) | {"type": ["string", "number"]}

    def function_before_schema(self, schema: Any) -> Schema:
        full = super().function_before_schema(schema)
        is_list = schema["function"]["function"] is as_list and "items" in full
        return {"anyOf": [full, full["items"]]} if is_list else full


def schema_text() -> str:
    schema = Study.model_json_schema(schema_generator=_AsTyped)
    for named_by_default in ("ModelSettings", "Scenario"):
        del schema["$defs"][named_by_default]["required"]
    models, preprocess = schema["properties"]["models"], schema["$defs"]["Preprocess"]["properties"]
    models["items"] = {"anyOf": [models["items"], {"type": "string"}]}
    preprocess["mask"]["anyOf"] = [{"$ref": preprocess["mask"].pop("$ref")}, {"type": "string"}]
    schema = {"$schema": _AsTyped.schema_dialect, **schema}
    text = yaml.safe_dump(schema, sort_keys=False, allow_unicode=True, width=100)
    return f"# Written by `make schema` from boldproof.config.\n{text}"


if __name__ == "__main__":
    print(schema_text(), end="")
