//! The profile that `AWS_PROFILE` names, from the AWS command's `config` and `credentials` files.

use configparser::ini::Ini;
use swathe_core::{ErrorCode, Host, Result};

use super::signature_v4::Keys;

const MAX_BYTES: u64 = 16 << 20;
/// The settings of profiles whose keys must be fetched or computed.
const INDIRECT: [&str; 4] = ["role_arn", "sso_session", "sso_start_url", "credential_process"];
const EXPORT: &str = "`eval \"$(aws configure export-credentials --format env)\"`";

pub struct AwsProfile {
    /// The keys, or how to supply some.
    pub keys: Result<Keys, String>,
    pub region: Option<String>,
    /// The address of an S3 service other than Amazon's.
    pub endpoint: Option<String>,
}

impl AwsProfile {
    pub async fn load(host: &impl Host) -> Result<Self> {
        let config = read(host, "AWS_CONFIG_FILE", "config").await?;
        let credentials = read(host, "AWS_SHARED_CREDENTIALS_FILE", "credentials").await?;
        let name = host.variable("AWS_PROFILE").or_else(|| host.variable("AWS_DEFAULT_PROFILE"));
        Ok(Self::new(name.as_deref().unwrap_or("default"), &config, &credentials))
    }

    fn new(name: &str, config: &Ini, credentials: &Ini) -> Self {
        let setting = |key: &str| {
            let bare = || config.get(name, key).filter(|_| name == "default");
            credentials.get(name, key).or_else(|| config.get(&format!("profile {name}"), key)).or_else(bare)
        };
        let keys = match INDIRECT.into_iter().find(|key| setting(key).is_some()) {
            Some(key) => Err(format!("the AWS profile `{name}` uses `{key}`, so first run {EXPORT}")),
            None => Keys::from_settings(|key| setting(&format!("aws_{key}"))).ok_or_else(|| {
                format!("the AWS profile `{name}` has no keys; set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
            }),
        };
        // A service's own settings are the indented lines under its name.
        let of_s3 =
            setting("services").and_then(|services| config.get(&format!("services {services}"), "s3"));
        let endpoint = of_s3.and_then(|lines| parse(lines).ok()?.get("default", "endpoint_url"));
        Self { keys, region: setting("region"), endpoint: endpoint.or_else(|| setting("endpoint_url")) }
    }
}

async fn read(host: &impl Host, variable: &str, name: &str) -> Result<Ini> {
    let path = host.variable(variable).or_else(|| Some(format!("{}/.aws/{name}", host.home()?)));
    // The variable may be `/dev/null`, and a home folder may be closed to this user.
    if let Some(path) = path
        && host.inspect(&path).await.is_ok()
        && let Some(bytes) = host.read_whole(&path, MAX_BYTES).await?
    {
        let text = swathe_formats::features::decode_text(&bytes);
        return parse(text).map_err(|cause| ErrorCode::Damaged.error(cause).in_file(&path));
    }
    Ok(Ini::new())
}

fn parse(text: String) -> Result<Ini, String> {
    let mut ini = Ini::new_cs();
    ini.set_multiline(true);
    ini.set_inline_comment_symbols(Some(&[]));
    ini.read(text)?;
    Ok(ini)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_is_read_from_both_files() {
        let config = "[default]\nregion = eu-west-1\n[profile Lab]\nservices = own\nendpoint_url = https://all.invalid\n\
                      [services own]\ns3 =\n  endpoint_url = https://s3.invalid:9\n[profile sso]\nsso_session = x\n";
        let credentials = "; keys\n[Lab]\naws_access_key_id=ID\naws_secret_access_key = a/b+c#=\n";
        let [config, credentials] = [config, credentials].map(|text| parse(text.into()).unwrap());
        let [default, lab, sso] =
            ["default", "Lab", "sso"].map(|name| AwsProfile::new(name, &config, &credentials));
        assert_eq!(
            (default.region.as_deref(), default.endpoint, default.keys.is_ok()),
            (Some("eu-west-1"), None, false)
        );
        assert_eq!((lab.region, lab.endpoint.as_deref()), (None, Some("https://s3.invalid:9")));
        assert_eq!(lab.keys.ok().unwrap().secret, "a/b+c#=");
        assert!(sso.keys.err().unwrap().contains("export-credentials"));
    }
}
