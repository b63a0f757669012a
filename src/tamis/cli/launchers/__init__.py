"""The programs of HMMER, as `tamis shims` installs them."""
