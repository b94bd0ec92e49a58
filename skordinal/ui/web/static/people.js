// The owner's dialog for inviting people and revoking their links.

import { request } from "./connection.js";
import { change } from "./desk.js";
import { byId, html, say, tell } from "./dom.js";

const { elements } = byId("invite-form");

function line({ name, owner, is_you }) {
  const label = [name || "(no name)", owner && "owner", is_you && "you"].filter(Boolean).join(", ");
  const revoke = html("button", { type: "button", "aria-label": `Revoke ${name}` }, "Revoke");
  revoke.onclick = () =>
    tell("people-outcome", async () => {
      drawPeople(await change("people/revoke", { name }));
      return `The links of ${name || "that owner"} no longer work. Their answers stay.`;
    });
  return html("li", {}, html("span", {}, label), !is_you && revoke);
}

function drawPeople({ invited, reach, link }) {
  byId("invited").replaceChildren(...invited.map(line));
  say("reach", reach);
  Object.assign(byId("link"), { value: link ?? "", hidden: !link }).select();
}

byId("invite-form").onsubmit = (event) => {
  event.preventDefault();
  const body = { name: elements.person.value, owner: elements.owner.checked };
  tell("people-outcome", async () => {
    const reply = await change("people/invite", body);
    event.target.reset();
    drawPeople(reply);
    return `Copy this link and send it to ${body.name.trim()} alone. It cannot be shown again.`;
  });
};

export async function openPeople() {
  await tell("people-outcome", async () => drawPeople(await request("people")));
  byId("people-dialog").showModal();
}
