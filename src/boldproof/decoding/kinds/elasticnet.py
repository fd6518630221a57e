"""`kind: elasticnet`."""

from boldproof.decoding.linear.decoder import ElasticNetDecoder as Decoder

__all__ = ["Decoder"]
