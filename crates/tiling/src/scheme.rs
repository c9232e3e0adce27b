//! The operations that share one sort of the input, and what follows from them.

use serde::{Deserialize, Serialize};
use swathe_core::{Extent, Lattice, NumberType};
use swathe_points::{
    Operation,
    tile::{Band, Column, Gives, Needs, Rejected, Selection, Sorter, Square, Survey, Units},
};

/// Dividing a tile below this side would only move its points into halos.
const LEAST_SIDE_METRES: f64 = 8.0;
/// No ground is sought in a square of this side that has a classified source's.
const GIVEN_GROUND_METRES: f64 = 2.0;

/// When an operation runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum When {
    Always,
    /// Only for the sources that have no ground of their own.
    NoGroundIsLabelled,
}

/// The sources whose ground is to be found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum GroundSought {
    #[default]
    Nowhere,
    Everywhere,
    /// The indices of the unclassified sources among classified ones, in order.
    In(Vec<usize>),
}

impl GroundSought {
    /// With each source under the index that `new` gives it, if any.
    pub fn renumbered(&self, new: impl Fn(usize) -> Option<usize>) -> Self {
        match self {
            Self::In(sources) => Self::In(sources.iter().filter_map(|&source| new(source)).collect()),
            other => other.clone(),
        }
    }
}

/// An operation that gives values for points.
#[derive(Clone, Serialize, Deserialize)]
pub struct PointStage {
    pub operation: Operation,
    pub when: When,
    /// Whether its columns are only for the next operation.
    pub is_intermediate: bool,
}

/// An operation that gives cells.
#[derive(Clone, Serialize, Deserialize)]
pub struct GridStage {
    pub operation: Operation,
    /// The points to use, if they cannot be chosen before the sort.
    pub selection: Option<Selection>,
    pub lattice: Lattice,
}

/// Consecutive operations.
#[derive(Clone, Serialize, Deserialize)]
pub struct Scheme {
    pub stages: Vec<PointStage>,
    /// With none, the values of `stages` are joined to the input.
    pub grid: Option<GridStage>,
    pub units: Units,
    /// Those of the whole run, if only a part of it is read.
    #[serde(skip)]
    pub statistics: Option<Statistics>,
    /// Points outside this are only the halo of a region.
    #[serde(skip)]
    pub counted: Option<Extent>,
    /// How its conditions were settled.
    #[serde(skip)]
    pub sought: GroundSought,
}

/// What operations may know of a whole run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Statistics {
    pub survey: Survey,
    #[serde(default)]
    pub sought: GroundSought,
    /// The totals of each stage that has run.
    #[serde(with = "as_text")]
    pub totals: Vec<Vec<i128>>,
}

/// Totals may be too large for the numbers of JSON, in which a plan stores them.
mod as_text {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(totals: &[Vec<i128>], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(totals.iter().map(|own| own.iter().map(i128::to_string).collect::<Vec<_>>()))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<Vec<i128>>, D::Error> {
        let parse =
            |own: &Vec<String>| own.iter().map(|total| total.parse().map_err(Error::custom)).collect();
        Vec::deserialize(deserializer)?.iter().map(parse).collect()
    }
}

/// What a scheme's passes found.
#[derive(Clone, Default)]
pub struct Findings {
    pub statistics: Statistics,
    /// Sentences for the run's summary.
    pub remarks: Vec<String>,
    /// By the grid's selection.
    pub rejected: Rejected,
}

impl PointStage {
    pub fn columns(&self) -> Vec<Column> {
        match self.operation.gives() {
            Gives::Columns(columns) => columns,
            Gives::Cells { .. } => Vec::new(),
        }
    }
}

impl GridStage {
    pub fn bands(&self) -> Vec<Band> {
        match self.operation.gives() {
            Gives::Cells { bands, .. } => bands,
            Gives::Columns(_) => Vec::new(),
        }
    }

    pub fn bins_points(&self) -> bool {
        matches!(self.operation.gives(), Gives::Cells { bins_points: true, .. })
    }
}

impl Scheme {
    pub fn new(stages: Vec<PointStage>, grid: Option<GridStage>, units: Units) -> Self {
        Self { stages, grid, units, statistics: None, counted: None, sought: GroundSought::Nowhere }
    }

    /// Of each operation, in order.
    pub fn needs(&self) -> impl Iterator<Item = Needs> {
        let operations = self.stages.iter().map(|stage| &stage.operation);
        operations.chain(self.grid.iter().map(|grid| &grid.operation)).map(|operation| operation.needs())
    }

    /// How far away a point can affect the last operation's result.
    pub fn reach(&self) -> f64 {
        self.needs().map(|needs| needs.reach).sum()
    }

    /// Whether an operation reads the survey's density, or the totals of the operation before it.
    pub fn uses_whole_run(&self) -> bool {
        self.needs().any(|needs| needs.uses_whole_run)
    }

    pub fn is_conditional(&self) -> bool {
        self.stages.iter().any(|stage| stage.when != When::Always)
    }

    /// The scheme with only the stages that run, once it is known where the ground is `sought`.
    pub fn settled(&self, sought: GroundSought) -> Self {
        let square = GIVEN_GROUND_METRES / self.units.horizontal;
        let settle = |stage: PointStage| match (stage.when, &sought) {
            (When::Always, _) | (_, GroundSought::Everywhere) => Some(stage),
            (_, GroundSought::Nowhere) => None,
            _ => Some(PointStage { operation: stage.operation.among_unclassified(square), ..stage }),
        };
        Self { stages: self.stages.iter().cloned().filter_map(settle).collect(), sought, ..self.clone() }
    }

    /// The columns that its stages give the points.
    pub fn output_columns(&self) -> Vec<Column> {
        output_columns(&self.stages)
    }

    /// Whether a stage that has no condition changes classes.
    pub fn always_relabels(&self) -> bool {
        let stages = self.stages.iter().filter(|stage| stage.when == When::Always);
        stages.flat_map(PointStage::columns).any(|column| column.name == "classification")
    }

    /// Whether it changes z, after which only a grid can join it.
    pub fn changes_heights(&self) -> bool {
        self.stages.iter().flat_map(PointStage::columns).any(|column| column.name == "z")
    }

    /// Whether each tile is made of whole cells and needs only the points inside them.
    pub(crate) fn is_cell_by_cell(&self) -> bool {
        self.reach() == 0.0 && self.stages.is_empty() && self.grid.is_some()
    }

    /// The columns that the input must supply: those that are read before an operation is sure to have written them.
    pub fn input_columns(&self) -> Vec<Column> {
        let (mut stored, mut written) = (Vec::<Column>::new(), Vec::new());
        let mut read = |columns: Vec<Column>, written: &[String]| {
            for column in columns.into_iter().filter(|column| !written.contains(&column.name)) {
                match stored.iter_mut().find(|other| other.name == column.name) {
                    Some(other) if *other != column => other.number_type = NumberType::F64,
                    Some(_) => {}
                    None => stored.push(column),
                }
            }
        };
        if self.is_conditional() {
            read(Selection::columns().into(), &written);
        }
        for stage in &self.stages {
            read(stage.operation.needs().columns, &written);
            if stage.when == When::Always {
                written.extend(stage.columns().into_iter().map(|column| column.name));
            }
        }
        if let Some(grid) = &self.grid {
            read(grid.selection.iter().flat_map(|_| Selection::columns()).collect(), &written);
            read(grid.operation.needs().columns, &written);
        }
        stored
    }

    /// How workers sort the points. They store none outside `within`.
    pub fn sorter(&self, within: Option<Extent>) -> Sorter {
        let lattice = self.grid.as_ref().map_or(Lattice::snapped([1.0; 2]), |grid| grid.lattice);
        let least_level = match self.is_cell_by_cell() {
            true => Square::CELL_LEVEL,
            false => Square::level_within(LEAST_SIDE_METRES / self.units.horizontal, &lattice),
        };
        Sorter {
            lattice,
            least_level,
            columns: self.input_columns(),
            within,
            numbers_points: self.grid.is_none(),
            measures_density: self.uses_whole_run(),
            is_census_only: false,
        }
    }
}

pub(crate) fn output_columns(stages: &[PointStage]) -> Vec<Column> {
    stages
        .iter()
        .filter(|stage| !stage.is_intermediate)
        .map(PointStage::columns)
        .fold(Vec::new(), with_columns)
}

/// The columns that are written once `new` ones have been.
pub(crate) fn with_columns(mut written: Vec<Column>, new: Vec<Column>) -> Vec<Column> {
    written.retain(|old| new.iter().all(|column| column.name != old.name));
    written.extend(new);
    written
}
