//! Any bytes as the rows of a workbook's one sheet, below a sound header.
#![no_main]

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

const PARTS: [(&str, &str); 4] = [
    (
        "_rels/.rels",
        r#"<Relationships><Relationship Id="r1" Target="xl/workbook.xml"
           Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>"#,
    ),
    ("xl/workbook.xml", r#"<workbook><sheets><sheet name="a" sheetId="1" r:id="r1"/></sheets></workbook>"#),
    (
        "xl/_rels/workbook.xml.rels",
        r#"<Relationships><Relationship Id="r1" Target="worksheets/sheet1.xml"
           Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/></Relationships>"#,
    ),
    (
        "xl/styles.xml",
        r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="46"/></cellXfs></styleSheet>"#,
    ),
];

fn workbook(rows: &[u8]) -> zip::result::ZipResult<Vec<u8>> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, xml) in PARTS {
        zip.start_file(name, stored)?;
        zip.write_all(xml.as_bytes())?;
    }
    zip.start_file("xl/worksheets/sheet1.xml", stored)?;
    let header = ["id", "name", "price", "day"].map(|name| format!(r#"<c t="str"><v>{name}</v></c>"#));
    write!(zip, r#"<worksheet><sheetData><row r="1">{}</row>"#, header.concat())?;
    zip.write_all(rows)?;
    zip.write_all(b"</sheetData></worksheet>")?;
    Ok(zip.finish()?.into_inner())
}

libfuzzer_sys::fuzz_target!(|rows: &[u8]| {
    let file = workbook(rows).expect("a zip can be written to memory");
    longshore_fuzz::check(&file, &longshore_fuzz::orders(), &[]);
});
