//! A mask for each source, and the VRT that has them as bands.

use quick_xml::escape::escape;
use swathe_core::{Host, Output, Result, Window, paths};
use swathe_formats::cog::Samples;
use swathe_job::{fingerprint::fingerprint, target::Target};

use crate::{
    origin::{Origin, SOURCE_ID},
    site::{Layer, Site, area},
    touched::Touched,
};

/// Writes the masks into `folder` and then their `index`. Returns the masks' paths.
pub async fn write<H: Host>(
    site: &mut Site<'_, H>,
    index: &Target,
    folder: &str,
    touched: &Touched<'_, H>,
    origins: &[Origin],
) -> Result<Vec<String>> {
    let (host, grid) = (site.host, site.grid);
    let (mut bands, mut written) = (String::new(), Vec::new());
    host.create_folder(folder).await.map_err(|error| error.in_file(folder))?;
    for origin in origins {
        let Some(window) = touched.bounds(origin.source, grid) else { continue };
        let read = async move |part| {
            let mut cells = Vec::new();
            let mut mark = |run| {
                cells.resize(area(part), f32::NAN);
                <[f32]>::fill(&mut cells[run], 1.0);
            };
            touched.paint(origin.source, [part, grid], &mut mark).await.map(|()| cells)
        };
        // The name follows from the mask's place, so an earlier run's VRT never finds a mask of another size.
        let corner = site.definition.lattice.geotransform(window.first);
        let identity =
            format!("{:?}", (&index.name, origin.source, &origin.tags[SOURCE_ID], corner, window.size));
        let name = paths::join(folder, &format!("{}_mask.tif", &fingerprint(identity.as_bytes())[..12]));
        let layer = Layer {
            name: &origin.name,
            window,
            samples: Samples::Levels,
            tags: Vec::new(),
            read: Box::new(move |part| Box::pin(async move { read(part).await })),
        };
        site.write(&Target { name: name.clone(), overwrite: true }, layer).await?;
        let reference = match name.strip_prefix(paths::split(&index.name).0) {
            Some(relative) => relative.to_owned(),
            None => paths::absolute(host, &name).await?,
        };
        written.push(name);
        bands += &band(written.len(), origin, &reference, window, grid);
    }
    let (definition, [width, height]) = (site.definition, grid.size);
    let crs = definition.crs.as_ref().and_then(|crs| crs.with_heights(&Default::default()).wkt());
    let vrt = format!(
        "<VRTDataset rasterXSize=\"{width}\" rasterYSize=\"{height}\">\n  <SRS>{}</SRS>\n  \
         <GeoTransform>{}</GeoTransform>\n{bands}</VRTDataset>\n",
        text(&crs.unwrap_or_default()),
        definition.lattice.geotransform(grid.first).map(|number| number.to_string()).join(", ")
    );
    let mut file = index.create(host).await?;
    file.write(0, vrt.as_bytes()).await?;
    file.commit().await.map(|()| written)
}

fn band(number: usize, origin: &Origin, path: &str, window: Window, grid: Window) -> String {
    let tag = |(name, value): (&String, &String)| {
        format!("      <MDI key=\"{}\">{}</MDI>\n", text(name), text(value))
    };
    let ([width, height], [left, top]) =
        (window.size, [0, 1].map(|axis| window.first[axis] - grid.first[axis]));
    let (name, tags) = (text(&origin.name), origin.tags.iter().map(tag).collect::<String>());
    format!(
        r#"  <VRTRasterBand dataType="Byte" band="{number}">
    <Description>{name}</Description>
    <NoDataValue>0</NoDataValue>
    <Metadata>
{tags}    </Metadata>
    <SimpleSource>
      <SourceFilename relativeToVRT="1">{}</SourceFilename>
      <SourceBand>1</SourceBand>
      <SrcRect xOff="0" yOff="0" xSize="{width}" ySize="{height}"/>
      <DstRect xOff="{left}" yOff="{top}" xSize="{width}" ySize="{height}"/>
    </SimpleSource>
  </VRTRasterBand>
"#,
        text(path)
    )
}

/// XML has no way to spell most control characters.
fn text(plain: &str) -> String {
    escape(plain.replace(char::is_control, " ")).into_owned()
}
