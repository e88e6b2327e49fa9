//! What each op means. Internal to estrin, with no stable API.
