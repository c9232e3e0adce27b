//! Coordinate reference systems and reprojection.
