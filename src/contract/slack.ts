/** Clicks arrive by Socket Mode if there is an app token, and by signed HTTP if there is a signing secret. */
export interface SlackSettings {
  botToken: string;
  signingSecret?: string;
  appToken?: string;
  apiUrl?: string;
}
