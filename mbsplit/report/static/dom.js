"use strict";
// Small tools for building a page. The scripts of `mbsplit ui` use them too.

const byId = (id) => document.getElementById(id);

/**
 * An element. Strings among the children become text nodes, never markup, and false or absent children are left out.
 * An attribute that is a function listens for the event of that name.
 */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== false && value != null) made.setAttribute(name, value === true ? "" : value);
  }
  return fill(made, ...children);
}

/** Replaces the children of `parent`, taking them as `element` does. */
function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return parent;
}

const aside = (...text) => element("span", { class: "aside" }, ...text);
const remark = (...text) => element("p", { class: "aside" }, ...text);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const percent = (p) => (p > 0 && p <= 0.005 ? "<1%" : `${Math.round(100 * p)}%`);
const share = (p) => p != null && element("span", { class: "share", style: `--p: ${p}` }, percent(p));

/** A number to six significant figures, or to the unit if it is larger. */
const figure = (x) => x.toLocaleString("en", Math.abs(x) < 1e5 ? { maximumSignificantDigits: 6 } : { maximumFractionDigits: 0 }).replace("-", "−");

/** A value with its unit. A date is a number of days since 1970, and a time a number of hours. */
function measure(x, unit) {
  if (unit === "date") return new Date(x * 86_400_000).toJSON()?.slice(0, 10) ?? figure(x);
  return figure(x) + (unit === "time" ? " h" : unit === "%" ? unit : unit ? ` ${unit}` : "");
}

function download(name, blob) {
  const address = URL.createObjectURL(blob);
  element("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
