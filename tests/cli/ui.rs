//! The web page's server, called as the page calls it.
