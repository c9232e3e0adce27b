//! LAZ chunk bytes in, columns out.
