//! The list of operations on tiles, as one type that can be sent to a worker.

use serde::{Deserialize, Serialize};

use crate::{tile::TileOperation, unclassified::AmongUnclassified};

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
    IsolatedAmong(AmongUnclassified<crate::noise::Isolated>),
    GroundAmong(AmongUnclassified<crate::ground::GroundFilter>),
}

impl Operation {
    /// Limits a filter of noise or ground to the points of unclassified sources, in squares of this side that have no
    /// other source's ground.
    #[must_use]
    pub fn among_unclassified(self, square: f64) -> Self {
        match self {
            Self::Isolated(filter) => AmongUnclassified { filter, square }.into(),
            Self::Ground(filter) => AmongUnclassified { filter, square }.into(),
            other => other,
        }
    }
}
