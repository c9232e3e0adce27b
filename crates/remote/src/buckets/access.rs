//! The user's credentials for a bucket, from where each service's own tools keep them.

use std::time::Duration;

use swathe_core::{ErrorCode, Host, Request, Result};
use url::Url;

use super::{
    aws_profile::AwsProfile,
    azure_key::{self, AzureKey},
    signature_v4::Keys,
};
use crate::bucket_url::{BucketUrl, Endpoints, Service, connection_setting};

/// It has no `Debug`, because it holds secrets.
pub enum Access {
    /// `region` is the one to try until the service names another.
    Aws {
        keys: Keys,
        region: String,
        pays: bool,
    },
    GoogleKeys(Keys),
    GoogleToken(String),
    AzureKey(AzureKey),
    AzureToken(String),
    /// A shared access signature, which is a query.
    AzureSignature(String),
}

impl Access {
    /// The credentials for the bucket at `root`, or how to supply some.
    pub fn find(
        host: &impl Host,
        root: &str,
        endpoints: &Endpoints,
        profile: Option<&AwsProfile>,
        requester_pays: bool,
    ) -> Result<Self, String> {
        match (profile, BucketUrl::parse(root).filter(|url| url.service == Service::Azure)) {
            (Some(profile), _) => Self::of_aws(host, profile, requester_pays),
            (None, Some(url)) => Self::of_azure(host, url.account(endpoints), endpoints),
            (None, None) => Self::of_google(host),
        }
    }

    fn of_aws(host: &impl Host, profile: &AwsProfile, requester_pays: bool) -> Result<Self, String> {
        let keys = keys_in(host, "AWS").map_or_else(|| profile.keys.clone(), Ok)?;
        let region = first(host, &["AWS_REGION", "AWS_DEFAULT_REGION"]).or_else(|| profile.region.clone());
        let pays =
            requester_pays || host.variable("AWS_REQUEST_PAYER").is_some_and(|payer| payer == "requester");
        Ok(Self::Aws { keys, region: region.unwrap_or_else(|| "us-east-1".into()), pays })
    }

    fn of_google(host: &impl Host) -> Result<Self, String> {
        let token = first(host, &["GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN"]);
        token.map(Self::GoogleToken).or_else(|| keys_in(host, "GS").map(Self::GoogleKeys)).ok_or_else(|| {
            "set GOOGLE_OAUTH_ACCESS_TOKEN to what `gcloud auth print-access-token` prints, or set GS_ACCESS_KEY_ID \
             and GS_SECRET_ACCESS_KEY"
                .into()
        })
    }

    fn of_azure(host: &impl Host, account: Option<String>, endpoints: &Endpoints) -> Result<Self, String> {
        if endpoints.azure_account.is_some() && endpoints.azure_account != account {
            return Err("the Azure credentials in the environment are for another account".into());
        }
        let either = |setting, names| connection_setting(host, setting).or_else(|| first(host, names));
        let key = either(
            "AccountKey",
            &["AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCESS_KEY", "AZURE_STORAGE_ACCOUNT_KEY"],
        );
        if let Some((account, key)) = account.zip(key) {
            return AzureKey::new(account, &key)
                .map(Self::AzureKey)
                .ok_or("the Azure account's key is not Base64".into());
        }
        let signature =
            either("SharedAccessSignature", &["AZURE_STORAGE_SAS_TOKEN"]).map(Self::AzureSignature);
        signature.or_else(|| first(host, &["AZURE_STORAGE_ACCESS_TOKEN"]).map(Self::AzureToken)).ok_or_else(
            || "set AZURE_STORAGE_CONNECTION_STRING, AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN".into(),
        )
    }

    /// Whether offering to pay has yet to be tried.
    pub fn could_pay(&self) -> bool {
        matches!(self, Self::Aws { pays: false, .. })
    }

    /// `region` is the one that the service has named, and `now` the time since 1970.
    pub fn sign(&self, request: &mut Request, region: Option<&str>, now: Duration) -> Result<()> {
        let mut url =
            Url::parse(&request.url).map_err(|cause| ErrorCode::Internal.error(cause.to_string()))?;
        match self {
            Self::Aws { keys, region: usual, pays } => {
                if *pays {
                    request.set_header("x-amz-request-payer", "requester");
                }
                keys.sign(request, &mut url, region.unwrap_or(usual), now);
            }
            Self::GoogleKeys(keys) => keys.sign(request, &mut url, "auto", now),
            Self::GoogleToken(token) => request.set_header("authorization", &format!("Bearer {token}")),
            Self::AzureKey(key) => key.sign(request, &url, now),
            Self::AzureToken(token) => {
                request.set_header("x-ms-version", azure_key::VERSION);
                request.set_header("authorization", &format!("Bearer {token}"));
            }
            Self::AzureSignature(signature) => {
                let parts: Vec<_> =
                    url.query().into_iter().chain([signature.trim_start_matches('?')]).collect();
                url.set_query(Some(&parts.join("&")));
            }
        }
        request.url = url.into();
        Ok(())
    }
}

fn first(host: &impl Host, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| host.variable(name)).map(|value| value.trim().to_owned())
}

/// The keys in the variables whose names begin with `prefix`.
fn keys_in(host: &impl Host, prefix: &str) -> Option<Keys> {
    Keys::from_settings(|name| first(host, &[&format!("{prefix}_{}", name.to_uppercase())]))
}
