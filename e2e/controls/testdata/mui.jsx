import Autocomplete from "@mui/material/Autocomplete";
import Button from "@mui/material/Button";
import Checkbox from "@mui/material/Checkbox";
import Dialog from "@mui/material/Dialog";
import DialogTitle from "@mui/material/DialogTitle";
import FormControlLabel from "@mui/material/FormControlLabel";
import MenuItem from "@mui/material/MenuItem";
import Radio from "@mui/material/Radio";
import RadioGroup from "@mui/material/RadioGroup";
import Select from "@mui/material/Select";
import TextField from "@mui/material/TextField";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { StepwellProvider, useAction } from "stepwell/react";

const countries = Object.entries({ fr: "France", de: "Germany", jp: "Japan", na: "Narnia" }).map(([code, name]) => (
  <MenuItem key={code} value={code} disabled={code === "na"}>
    {name}
  </MenuItem>
));
const colours = ["red", "green", "blue"];
const useControl = (id) => useAction({ id, desc: id });

function City({ value, onChange }) {
  const [query, setQuery] = useState("");
  const [options, setOptions] = useState([]);
  useEffect(() => {
    if (!query) return;
    const search = async () => setOptions(await (await fetch(`/cities?q=${encodeURIComponent(query)}`)).json());
    const debounce = setTimeout(search, 100);
    return () => clearTimeout(debounce);
  }, [query]);
  return (
    <Autocomplete
      ref={useControl("city")}
      value={value}
      options={options}
      filterOptions={(all) => all}
      onChange={(_, city) => onChange(city)}
      onInputChange={(_, text, why) => why === "input" && setQuery(text)}
      renderInput={(field) => <TextField {...field} label="City" helperText="Where it goes" />}
    />
  );
}

function Reason({ onSave, onCancel }) {
  const [draft, setDraft] = useState(null);
  return (
    <>
      <DialogTitle>Reason for the return</DialogTitle>
      <Autocomplete
        ref={useControl("reason")}
        options={["Late", "Broken"]}
        value={draft}
        onChange={(_, reason) => setDraft(reason)}
        renderInput={(field) => <TextField {...field} label="Reason" />}
      />
      <Button ref={useControl("save")} onClick={() => onSave(draft)}>
        Save
      </Button>
      <Button ref={useControl("cancel")} onClick={onCancel}>
        Cancel
      </Button>
    </>
  );
}

function Form() {
  const empty = { name: "", country: "", sizes: [], city: null, tags: [], agree: false, plan: "", reason: "" };
  const [state, setState] = useState({ ...empty, locked: "fr", frozen: "red" });
  const [editing, setEditing] = useState(false);
  const set = (key, value) => setState((old) => ({ ...old, [key]: value }));
  const bind = (key) => ({ value: state[key], onChange: (event) => set(key, event.target.value) });
  window.app = state;
  return (
    <div style={{ display: "grid", gap: 12, width: 360 }}>
      <TextField ref={useControl("name")} label="Name" {...bind("name")} />
      <TextField ref={useControl("country")} select label="Country" helperText="For tax" {...bind("country")}>
        {countries}
      </TextField>
      <Select ref={useControl("sizes")} multiple {...bind("sizes")}>
        {["S", "M", "L"].map((size) => (
          <MenuItem key={size} value={size}>
            {size}
          </MenuItem>
        ))}
      </Select>
      <City value={state.city} onChange={(city) => set("city", city)} />
      <Autocomplete
        ref={useControl("tags")}
        multiple
        filterSelectedOptions
        options={colours}
        value={state.tags}
        onChange={(_, tags) => set("tags", tags.toSorted())}
        renderInput={(field) => <TextField {...field} label="Tags" />}
      />
      <FormControlLabel
        label="I agree"
        control={<Checkbox ref={useControl("agree")} checked={state.agree} onChange={(_, on) => set("agree", on)} />}
      />
      <RadioGroup ref={useControl("plan")} {...bind("plan")}>
        <FormControlLabel value="monthly" label="Monthly" control={<Radio />} />
        <FormControlLabel value="yearly" label="Yearly" control={<Radio />} />
      </RadioGroup>
      <Select ref={useControl("locked")} value={state.locked}>
        {countries}
      </Select>
      <Autocomplete
        ref={useControl("frozen")}
        options={colours}
        value={state.frozen}
        renderInput={(field) => <TextField {...field} />}
      />
      <Button ref={useControl("edit")} onClick={() => setEditing(true)}>
        Give a reason
      </Button>
      <Dialog open={editing} fullWidth>
        <Reason
          onCancel={() => setEditing(false)}
          onSave={(reason) => {
            set("reason", reason);
            setEditing(false);
          }}
        />
      </Dialog>
    </div>
  );
}

createRoot($("#root")).render(
  <StepwellProvider stepwell={sw}>
    <Form />
  </StepwellProvider>,
);

declareFill({
  name: "text",
  country: "value",
  sizes: "values",
  city: "value",
  tags: "values",
  agree: "checked",
  plan: "value",
  edit: null,
  reason: "value",
  save: null,
});
