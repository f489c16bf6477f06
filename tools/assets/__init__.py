"""The models and images in `assets/`, made from code. `tools/make_assets.py` writes them."""
