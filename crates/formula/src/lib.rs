//! Formulas and NumPy's promotion. Internal to estrin, with no stable API.
