//! Where the URL of a store or an inbox points.

use std::path::PathBuf;
use std::sync::Arc;

use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use url::Url;

use crate::StoreError;

#[derive(Clone)]
pub enum Root {
    Directory(PathBuf),
    Bucket(Arc<AmazonS3>, Path),
}

impl Root {
    /// Touches neither the disk nor the network.
    pub fn parse(url: &str) -> Result<Self, StoreError> {
        let url = Url::parse(url).map_err(|_| StoreError::Url)?;
        match (url.scheme(), url.host_str()) {
            ("file", _) => url.to_file_path().map(Self::Directory).map_err(|()| StoreError::Url),
            ("s3", Some(bucket)) if url.authority() == bucket => {
                let prefix = Path::from_url_path(url.path()).map_err(|_| StoreError::Url)?;
                let bucket = AmazonS3Builder::from_env().with_bucket_name(bucket).build()?;
                Ok(Self::Bucket(Arc::new(bucket), prefix))
            }
            _ => Err(StoreError::Url),
        }
    }
}
