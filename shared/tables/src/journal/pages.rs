//! Holding pages until their transaction stores them.

use std::io::{self, BufReader, BufWriter, Seek};

use model::journal::{Packed, Page, Summary};
use tempfile::SpooledTempFile;

/// A page takes no more records once its values are this large.
const FULL_PAGE: usize = 4 << 20;
const IN_MEMORY: usize = 4 << 20;

/// The last page is in memory, and all but a few of the others are in a temporary file.
#[derive(Default)]
pub struct Pages {
    last: Page,
    earlier: Option<BufWriter<SpooledTempFile>>,
    count: usize,
    summary: Summary,
}

impl Pages {
    pub fn add(&mut self, page: Page) -> io::Result<()> {
        if self.last.size() >= FULL_PAGE {
            self.close()?;
        }
        self.last.append(page);
        Ok(())
    }

    pub fn append(&mut self, mut later: Self) -> io::Result<()> {
        if later.count > 0 {
            self.close()?;
            self.summary += std::mem::take(&mut later.summary);
            for packed in later.take_earlier()? {
                self.keep(&packed?)?;
            }
        }
        self.add(later.last)
    }

    /// The pages in order, and what they hold.
    pub fn finish(mut self) -> io::Result<(Summary, impl Iterator<Item = io::Result<Packed>>)> {
        let last = self.pack()?;
        let earlier = self.take_earlier()?;
        Ok((self.summary, earlier.chain(last.map(Ok))))
    }

    fn close(&mut self) -> io::Result<()> {
        self.pack()?.map_or(Ok(()), |packed| self.keep(&packed))
    }

    fn pack(&mut self) -> io::Result<Option<Packed>> {
        let page = std::mem::take(&mut self.last);
        if page.steps.is_empty() {
            return Ok(None);
        }
        self.summary += Summary::of(&page);
        page.pack().map(Some).map_err(io::Error::other)
    }

    fn keep(&mut self, packed: &Packed) -> io::Result<()> {
        let file = self.earlier.get_or_insert_with(|| BufWriter::new(SpooledTempFile::new(IN_MEMORY)));
        self.count += 1;
        packed.write(file)
    }

    fn take_earlier(&mut self) -> io::Result<impl Iterator<Item = io::Result<Packed>> + use<>> {
        let mut file = match self.earlier.take() {
            Some(file) => file.into_inner().map_err(io::IntoInnerError::into_error)?,
            None => SpooledTempFile::new(0),
        };
        file.rewind()?;
        let mut file = BufReader::new(file);
        Ok((0..self.count).map(move |_| Packed::read(&mut file)))
    }
}
