"""Graph passes that know no processor: `simplify`, `fusion` and `allocation`.

`schedule` runs all three for a back end that works on padded vectors. The C export picks its own.
"""
