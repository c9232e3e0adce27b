//! How the sources of a stack combine.

/// How sources that meet in a cell combine.
pub enum Strategy {
    /// The weighted mean of all the sources.
    Mean,
    /// Only the source with the greatest weight counts. On a tie, the first does.
    Supercede,
    /// The weighted mean of the sources in the highest tier. The values are the weights at which
    /// tiers begin.
    Mixed(Vec<f64>),
}

impl Strategy {
    /// A rank for each source. Ranking whole sources makes the result independent of chunk sizes.
    pub fn ranks(&self, weights: &[f64]) -> Vec<u32> {
        match self {
            Self::Mean => vec![0; weights.len()],
            Self::Mixed(thresholds) => {
                let tier =
                    |weight: &f64| thresholds.iter().filter(|threshold| *threshold <= weight).count() as u32;
                weights.iter().map(tier).collect()
            }
            Self::Supercede => {
                let mut order: Vec<usize> = (0..weights.len()).rev().collect();
                swathe_core::sort::by(&mut order, |&a, &b| weights[a].total_cmp(&weights[b]));
                let mut ranks = vec![0; weights.len()];
                (0..).zip(order).for_each(|(rank, source)| ranks[source] = rank);
                ranks
            }
        }
    }

    /// The tags by which Globato's tools recognise a stack.
    pub fn tags(&self) -> Vec<(String, String)> {
        let (name, tiers) = match self {
            Self::Mean => ("mean", None),
            Self::Supercede => ("supercede", None),
            Self::Mixed(thresholds) => ("mixed", Some(("GLOBATO_WEIGHT_TIERS", format!("{thresholds:?}")))),
        };
        let tags =
            [("GLOBATO_DATATYPE", "MULTI_STACK".to_owned()), ("GLOBATO_STACK_STRATEGY", name.to_owned())];
        tags.into_iter().chain(tiers).map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

/// A state file stores this text and compares it, so it must not change.
impl std::fmt::Display for Strategy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Mean => f.write_str("mean"),
            Self::Supercede => f.write_str("supercede"),
            Self::Mixed(thresholds) => {
                let mut thresholds = thresholds.clone();
                swathe_core::sort::by(&mut thresholds, f64::total_cmp);
                write!(f, "mixed at {}", thresholds.iter().map(f64::to_string).collect::<Vec<_>>().join("/"))
            }
        }
    }
}
