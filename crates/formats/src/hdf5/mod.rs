//! HDF5 and what is built on it: plain datasets, ICESat-2, BAG and NetCDF.
//!
//! Every product is read as tiles of a table of rows and columns. `plan` finds a tile's bytes on the driver,
//! and `slab` unpacks them in a worker. A regular grid then becomes a raster, and anything else a list of
//! points.

mod args;
mod bag;
mod catalog;
mod classic;
mod datasets;
mod field;
mod gmt;
mod grid;
mod icesat2;
mod library;
mod plan;
mod slab;
mod table;
mod time;

use swathe_core::{File, Result, fail};
use swathe_crs::{Crs, Declared, Direction, Unit};

use self::catalog::GroupCatalog;
pub use self::{args::Hdf5Args, bag::NODE_DECODING, grid::Unpacker, table::TABLE_DECODING};
use crate::Reader;

/// The signatures of HDF5, of the three classic NetCDF formats, and of HDF4, which gets an error that names it.
pub const SIGNATURES: [&[u8]; 5] = [b"\x89HDF\r\n\x1a\n", b"CDF\x01", b"CDF\x02", b"CDF\x05", HDF4];
const HDF4: &[u8] = b"\x0e\x03\x13\x01";

/// Opens a file of any of the products, which are told apart by their groups. `xy_unit` is the unit of a CRS that the
/// user gave in place of the file's own.
pub async fn open(file: &dyn File, args: Hdf5Args, xy_unit: Option<Unit>) -> Result<Box<dyn Reader>> {
    let mut catalog = match file.read(0..file.size().min(4)).await?.as_slice() {
        HDF4 => fail!(Unsupported, "HDF4 is not supported; convert the file with `h4toh5`"),
        [b'C', b'D', b'F', _] => GroupCatalog::classic(file).await?,
        _ => GroupCatalog::hdf5(file).await?,
    };
    if icesat2::applies(&catalog, &args) {
        icesat2::open(&mut catalog, &args).await
    } else if bag::applies(&catalog, &args) {
        bag::open(&mut catalog, &args).await
    } else if gmt::applies(&catalog, &args) {
        gmt::open(&mut catalog, &args).await
    } else {
        datasets::open(&mut catalog, &args, xy_unit).await
    }
}

/// Declares `crs` for a file, or warns that it cannot be used. z is declared a height, as BAG and ICESat-2 define it.
fn declare(crs: Option<Result<Crs>>, warnings: &mut Vec<String>) -> Declared {
    let unusable = |error| warnings.push(format!("its CRS cannot be used: {error}"));
    let declared = crs.and_then(|crs| crs.map_err(unusable).ok()).map(Declared::from).unwrap_or_default();
    Declared { positive: Direction::Up, ..declared }
}
