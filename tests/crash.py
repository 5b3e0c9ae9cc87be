"""Stands in for a decoder that crashes. Each new decoding process imports it, so it is kept light."""

import os


def end_the_process(*_):
    os._exit(1)
