//! The list of operations on tiles, as one type that can be sent to a worker.

use serde::{Deserialize, Serialize};

use crate::tile::TileOperation;

macro_rules! operations {
    ($($variant:ident($type:ty),)+) => {
        /// Any operation on tiles. It dereferences to its [`TileOperation`].
        #[derive(Clone, Serialize, Deserialize)]
        #[allow(missing_docs, reason = "each variant is named for its type")]
        pub enum Operation {
            $($variant($type)),+
        }

        $(impl From<$type> for Operation {
            fn from(operation: $type) -> Self {
                Self::$variant(operation)
            }
        })+

        impl std::ops::Deref for Operation {
            type Target = dyn TileOperation;

            fn deref(&self) -> &Self::Target {
                match self {
                    $(Self::$variant(operation) => operation),+
                }
            }
        }
    };
}

operations! {
    Isolated(crate::noise::Isolated),
    MeanDistances(crate::noise::MeanDistances),
    Outliers(crate::noise::Outliers),
    Heights(crate::surface::Heights),
    Interpolation(crate::surface::Interpolation),
    Ground(crate::ground::GroundFilter),
    Metrics(crate::metrics::CellMetrics),
}
