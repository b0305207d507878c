"""The steps of tools/build_language_model.py."""
