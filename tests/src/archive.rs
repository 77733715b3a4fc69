//! Zips, made and read.

use std::io::{Cursor, Write, read_to_string};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

pub fn zip(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(name.as_ref(), SimpleFileOptions::default()).expect("the name is new");
        archive.write_all(content.as_ref()).expect("the file is written");
    }
    archive.finish().expect("the directory is written").into_inner()
}

/// Each file's name and text.
pub fn unzip(bytes: &[u8]) -> Vec<(String, String)> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).expect("it is a zip");
    let count = archive.len();
    let entry = |place| {
        let file = archive.by_index(place).expect("the file opens");
        (file.name().expect("it has a name").into_owned(), read_to_string(file).expect("it is text"))
    };
    (0..count).map(entry).collect()
}

/// An xlsx file with these sheets, each given as CSV with no quotes or markup.
pub fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: usize, kind: &str, path: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{TYPES}/{kind}" Target="{path}"/>"#)
    };
    let cells = |row: &str| {
        row.split(',')
            .map(|text| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#))
            .collect::<String>()
    };
    let (mut names, mut links, mut files) = (String::new(), String::new(), Vec::new());
    for (place, (name, rows)) in sheets.iter().enumerate() {
        names += &format!(r#"<sheet name="{name}" sheetId="{}" r:id="r{place}"/>"#, place + 1);
        links += &link(place, "worksheet", &format!("{place}.xml"));
        let rows: String = rows.lines().map(|row| format!("<row>{}</row>", cells(row))).collect();
        files.push((
            format!("xl/{place}.xml"),
            format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ));
    }
    let parts = [
        ("[Content_Types].xml", "<Types/>".to_owned()),
        (
            "_rels/.rels",
            format!("<Relationships>{}</Relationships>", link(0, "officeDocument", "xl/workbook.xml")),
        ),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{TYPES}"><sheets>{names}</sheets></workbook>"#)),
        ("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>")),
    ];
    zip(&Vec::from_iter(
        parts.into_iter().chain(files.iter().map(|(name, text)| (name.as_str(), text.clone()))),
    ))
}
