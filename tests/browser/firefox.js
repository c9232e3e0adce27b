// A stock Firefox. Playwright drives only its own build, so this goes through Puppeteer.
import puppeteer from "puppeteer-core";

/** Firefox looks up no name, and starts none of the services that would want one. */
const OFFLINE = {
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.proxy.type": 0,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "app.normandy.enabled": false,
  "browser.region.network.url": "",
  "browser.safebrowsing.update.enabled": false,
  "datareporting.healthreport.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
};

/** As much of a Playwright context as the package's tests use. */
export async function launchFirefox(t, executablePath) {
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath,
    extraPrefsFirefox: OFFLINE,
    // A release ignores `services.settings.server` without this.
    env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
    timeout: 120_000,
    protocolTimeout: 600_000,
  });
  t.after(() => browser.close());
  async function newPage() {
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    const setInputFiles = async (selector, paths) => (await page.$(selector)).uploadFile(...paths);
    return Object.assign(page, { setInputFiles });
  }
  return { newPage };
}
